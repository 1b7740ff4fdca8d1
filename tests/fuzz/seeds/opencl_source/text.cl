/* clang-format off */
/* kernel void first() { */ // } \
   still a comment {
#define TWICE(x) ((x) + \
    (x)) /* } */
constant char text[] = "k(\") { // }";
kernel void k(global char *out);
kernel void k(global char *out){out[0] = '}'; out[1] = '\''; /\
* } *\
/}
kernel void unwanted() {}
kernel void first() {} kernel void second(/**/void/**/) {}
