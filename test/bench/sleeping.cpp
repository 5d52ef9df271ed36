// A GoogleTest program whose cases only sleep. Case i is named Grid/Suite<i / 100>.sleeps/<i>.
//   DURATIONS   a file with each case's seconds, one a line
//   CASES       without that file: how many empty cases
//   STARTUP     the seconds that it sleeps first, also before a listing
#include <gtest/gtest.h>

#include <chrono>
#include <fstream>
#include <thread>

static void sleepFor(double seconds) {
  if (seconds > 0) std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

struct Sleeper : testing::Test {
  double seconds;
  explicit Sleeper(double seconds) : seconds(seconds) {}
  void TestBody() override { sleepFor(seconds); }
};

int main(int count, char** words) {
  if (getenv("STARTUP")) sleepFor(atof(getenv("STARTUP")));
  std::vector<double> durations(getenv("CASES") ? atoi(getenv("CASES")) : 0);
  std::ifstream file(getenv("DURATIONS") ? getenv("DURATIONS") : "");
  for (double seconds; file >> seconds;) durations.push_back(seconds);
  for (size_t number = 0; number < durations.size(); number++) {
    const double seconds = durations[number];
    testing::RegisterTest(("Grid/Suite" + std::to_string(number / 100)).c_str(), ("sleeps/" + std::to_string(number)).c_str(),
                          nullptr, nullptr, __FILE__, __LINE__, [=]() -> Sleeper* { return new Sleeper(seconds); });
  }
  testing::InitGoogleTest(&count, words);
  return RUN_ALL_TESTS();
}
