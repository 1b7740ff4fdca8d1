/* Prints the library in which dlsym(RTLD_NEXT) finds a function of the collector's. A dlsym that
 * took the collector for its caller would look past it. */
#include <dlfcn.h>
#include <stdio.h>

int main(void)
{
    Dl_info place;
    if (!dladdr(dlsym(RTLD_NEXT, "clInitLayer"), &place))
        return 1;
    puts(place.dli_fname);
    return 0;
}
