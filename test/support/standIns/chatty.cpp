// A GoogleTest program that prints $BEFORE and $AFTER around its run.
#include <gtest/gtest.h>

TEST(A, a) {}
TEST(B, b) {}

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  fputs(getenv("BEFORE") ?: "", stdout);
  const int status = RUN_ALL_TESTS();
  fputs(getenv("AFTER") ?: "", stdout);
  return status;
}
