import pytest
import toolkits


@pytest.fixture
def pascal_toolkit():
    return toolkits.pascal() or pytest.skip("nvcc 12.9 takes micromamba, mamba or conda to install")
