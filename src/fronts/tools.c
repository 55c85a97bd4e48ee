#include "fronts/tools.h"

void tools_subscribe(void)
{
}
