// A GoogleTest program that prints $BEFORE and $AFTER around its run, and counts its starts in $STARTS.
#include <gtest/gtest.h>

#include <fstream>

TEST(A, a) {}

class B : public testing::TestWithParam<int> {};
TEST_P(B, b) {}
INSTANTIATE_TEST_SUITE_P(quick, B, testing::Values(7));

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (getenv("STARTS")) std::ofstream(getenv("STARTS"), std::ios::app) << 'x';
  fputs(getenv("BEFORE") ?: "", stdout);
  const int status = RUN_ALL_TESTS();
  fputs(getenv("AFTER") ?: "", stdout);
  return status;
}
