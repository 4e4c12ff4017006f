/* The order in which causes are tried. */
#include "diagnose/cause.h"

CauseList causes_list_by_precedence(const Causes *user_causes)
{
    CauseList list = {0};
    if (user_causes)
        VEC_EACH (cause, user_causes->entries)
            *VEC_PUSH(list) = cause;
    VEC_EACH (cause, builtin_causes.entries)
        *VEC_PUSH(list) = cause;
    return list;
}
