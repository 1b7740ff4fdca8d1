/* Prints the verdict that a recording ends with, so that scale.py can time it alone.
 *
 *     verdict TRACE */
#include "report/conclusion.h"

int main(int argc, char **argv)
{
    if (argc == 2)
        cke_conclusion_print(argv[1], false);
    return argc == 2 ? 0 : 2;
}
