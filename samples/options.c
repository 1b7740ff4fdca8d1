#include "samples/options.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#define MAX_MICROSECONDS 10000000

static int parse_count(const char *option, const char *text, int limit)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (*end || value < 1 || value > limit) {
        fprintf(stderr, "%s takes a whole number from 1 to %d\n", option, limit);
        exit(2);
    }
    return (int)value;
}

_Noreturn static void exit_with_usage(const char *program, int status)
{
    fprintf(status ? stderr : stdout, "usage: %s [--fixed] [--queues N] [--microseconds N]\n",
            program);
    exit(status);
}

SampleOptions sample_parse_options(int argc, char **argv, int queues, int microseconds)
{
    static const struct option known[] = {{"fixed", no_argument, NULL, 'f'},
                                          {"queues", required_argument, NULL, 'q'},
                                          {"microseconds", required_argument, NULL, 'm'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    bool fixed = false;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'f')
            fixed = true;
        else if (option == 'q')
            queues = parse_count("--queues", optarg, SAMPLE_MAX_QUEUES);
        else if (option == 'm')
            microseconds = parse_count("--microseconds", optarg, MAX_MICROSECONDS);
        else
            exit_with_usage(argv[0], option == 'h' ? 0 : 2);
    }
    if (optind < argc)
        exit_with_usage(argv[0], 2);
    return (SampleOptions){fixed, queues, microseconds * INT64_C(1000)};
}
