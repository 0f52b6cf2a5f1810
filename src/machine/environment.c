/* Adds to what the user has set, where setenv would replace it. */
#include "machine.h"

bool components_name(const char *list, const char *name)
{
    for (const char *item = list + (*list == '^'); *item; item += strspn(item, ", ")) {
        size_t bytes = strcspn(item, ", ");
        if (bytes == strlen(name) && starts_with(item, name))
            return true;
        item += bytes;
    }
    return false;
}

bool components_allow(const char *list, const char *name)
{
    return !*list || components_name(list, name) != (*list == '^');
}

bool environment_exclude(const char *name, const char *if_unset, const char *component,
                         const char *option, struct text *error)
{
    const char *users = getenv(name), *list = users ? users : if_unset;
    if (!components_allow(list, component))
        return true;
    if (*list && *list != '^')
        return fail(error, "%s conflicts with %s=%s, which asks for %s; leave one of them out",
                    option, name, list, component);
    char *longer = allocate((int64_t)(strlen(list) + strlen(component)) + 2, 1);
    stpcpy(stpcpy(stpcpy(longer, *list ? list : "^"), strlen(list) > 1 ? "," : ""), component);
    setenv(name, longer, true);
    free(longer);
    return true;
}
