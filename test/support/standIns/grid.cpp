// A GoogleTest grid of 900 cases with five problems: wrong results in trsm with TN, no kernels for f8 in the other
// routines, a crash, a hang, and a case that fails only the first time. $BOX is a folder in which it notes the last two.
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>

using std::string;

struct Case : testing::Test {
  string routine, precision, transpose, name;

  Case(string routine, string precision, string transpose, string name)
      : routine(routine), precision(precision), transpose(transpose), name(routine + "." + name) {}

  void TestBody() override {
    if (name == "gemm.f16_NN_2048") abort();
    if (name == "trsm.f16_NT_512") {
      std::ofstream(string(getenv("BOX")) + "/arrived", std::ios::app) << '\n';
      sleep(600);
    }
    if (name == "getrf.f32_NT_32") ASSERT_NE(mkdir((string(getenv("BOX")) + "/failed-once").c_str(), 0700), 0);
    if (routine == "trsm" && transpose == "TN") FAIL() << "residual " << name.size() * 0.01 << " exceeds 1e-05";
    if (routine != "trsm" && precision == "f8") FAIL() << "no kernel image is available for execution on the device";
  }
};

int main(int count, char** words) {
  for (string routine : {"gemm", "trsm", "syrk", "getrf", "gesvd"})
    for (string precision : {"f16", "f32", "f64", "f8"})
      for (string transpose : {"NN", "NT", "TN"})
        for (int step = 0; step < 15; step++) {
          const string name = precision + "_" + transpose + "_" + std::to_string(16 << step);
          testing::RegisterTest(("quick/" + routine).c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                                [=]() -> Case* { return new Case(routine, precision, transpose, name); });
        }
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
