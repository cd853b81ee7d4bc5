#include "program.hpp"

int main(int argc, char** argv) { return phaseline::run_program(argc, argv); }
