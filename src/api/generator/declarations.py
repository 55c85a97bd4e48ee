"""The types that preprocessed headers declare: typedefs, enumerations, structures and unions."""

import re
from dataclasses import dataclass
from functools import cache

from headers import Parameter

UNTAGGED = "untagged_"
NOISE = re.compile(r"\b(const|volatile|__extension__|__restrict)\b|_Alignas ?\(\w+\)")


@dataclass(frozen=True)
class Field(Parameter):
    """A field without a name is a structure or a union whose own fields are the owner's."""

    is_array: bool = False


@cache
def plain(spelling: str) -> str:
    return " ".join(NOISE.sub("", spelling).replace("*", " * ").split())


def declarators(text: str) -> list[Field]:
    """What one declaration declares. Bit fields, which have no address, are left out."""
    if function := re.search(r"\(\s*\*\s*(\w+)\s*\)", text):
        return [Field("void *", function[1])]
    text = plain(text)
    if re.fullmatch(r"(struct|union) \w+", text):
        return [Field(text, "")]
    match = re.fullmatch(r"([\w ]+?) ((?:\* )*\w+ ?(?:\[.*\])?(?: ?,.*)?)", text)
    found = re.findall(r"((?:\* )*)(\w+) ?(\[[^,]*\])?", match[2]) if match else []
    return [Field(plain(f"{match[1]} {stars}"), name, bool(size)) for stars, name, size in found if match]


class Declarations:
    def __init__(self, text: str) -> None:
        self.bodies: dict[str, str] = {}  # By spelling, as in "struct dim3".
        folded = 1
        while folded:
            text, folded = re.subn(r"\b(struct|union|enum)\s*(\w*)\s*{([^{}]*)}", self.fold, text)
        declared = (field for body in re.findall(r"\btypedef\b([^;{}]*);", text) for field in declarators(body))
        self.typedefs = {field.name: field.type for field in declared if not field.is_array}

    def fold(self, match: re.Match[str]) -> str:
        spelling = f"{match[1]} {match[2] or UNTAGGED + str(len(self.bodies))}"
        self.bodies[spelling] = match[3]
        return spelling + " "

    def aliases(self, spelling: str) -> list[str]:
        """A type's spelling, and what each typedef in turn stands for."""
        spelling = plain(spelling)
        return [spelling, *(self.aliases(self.typedefs[spelling]) if spelling in self.typedefs else [])]

    def resolve(self, spelling: str) -> str:
        return self.aliases(spelling)[-1]

    def fields(self, spelling: str) -> list[Field]:
        return [field for text in self.bodies[spelling].split(";") for field in declarators(text)]

    def enumerators(self, spelling: str) -> list[str]:
        """Empty unless it is an enumeration."""
        spelling = self.resolve(spelling)
        body = self.bodies.get(spelling, "") if spelling.startswith("enum ") else ""
        return re.findall(r"(?:^|,)\s*(\w+)", body)
