// A GoogleTest program that variables steer. Case i is named S<i / PER_SUITE>.c<i>.
//   CASES, PER_SUITE   how many (20 and 10)
//   NAMES              further cases of the suite Odd, separated by |
//   ACT                what cases do, as in "3:fail,7:crash", or "*:crash" for all; see act()
//   ACT_ON_<n>         takes the place of ACT where ROCR_VISIBLE_DEVICES is n
//   AT                 what happens outside the cases; see main()
//   ARRIVE_AFTER       the seconds for which it hangs before it notes that for timeLimits.js (0)
//   SUITE              the suite whose set-up or tear-down AT is about (S1)
//   STARTS             a file that gets a line for each start of the program: "list" or "run"
//   RAN                a file that gets the name of each case that starts, and a NUL
//   OWN_FILTER         the filter that it has unless it is given one
//   STYLE              rocblas: prints only failures, after a banner, and applies its filter argument again
//                      rocfft: draws half of its cases, anew at each start unless it gets --seed N
//                      silent: prints nothing at all
#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>

using std::string;
using namespace testing;

static char** arguments;
static std::map<string, string> actions;
static std::set<int> earlier;

static string setting(const char* name, const char* otherwise = "") {
  const char* value = getenv(name);
  return value ? value : otherwise;
}

static std::vector<string> split(const string& text, char separator) {
  std::vector<string> parts;
  std::istringstream stream(text);
  for (string part; getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

static AssertionResult OwnWords(const char*, int) { return AssertionFailure() << "no device"; }

static void hang() {
  usleep(stod(setting("ARRIVE_AFTER", "0")) * 1e6);
  if (getenv("BOX")) std::ofstream(setting("BOX") + "/arrived", std::ios::app) << '\n';
  sleep(600);
}

// Whether a connection or an event waits in any socket of the port that the events go to.
static bool hasUnreadEvents() {
  const string address = setting("GTEST_STREAM_RESULT_TO");
  if (address.empty()) return false;
  const unsigned port = stoi(address.substr(address.find(':') + 1));
  std::ifstream table("/proc/net/tcp");
  for (string row; getline(table, row);) {
    unsigned local, remote, unsent, unread;
    if (sscanf(row.c_str(), "%*d: %*x:%x %*x:%x %*x %x:%x", &local, &remote, &unsent, &unread) != 4) continue;
    if ((local == port || remote == port) && unsent + unread > 0) return true;
  }
  return false;
}

static void act(const string& action, int number) {
  if (action == "fail") EXPECT_EQ(number, -1) << "case " << number << " & 100% <wrong>";
  if (action == "skip") GTEST_SKIP() << "no device";
  if (action == "skip-silently") GTEST_SKIP();
  if (action == "skip-for-fault") GTEST_SKIP() << "hipErrorIllegalAddress";
  if (action == "fault") FAIL() << "hipErrorIllegalAddress";
  if (action == "race") puts("WARNING: ThreadSanitizer: data race");
  if (action == "crash") abort();
  if (action == "segv") raise(SIGSEGV);
  if (action == "exit") exit(0);
  if (action == "hang") hang();
  if (action.rfind("sleep=", 0) == 0) usleep(stod(action.substr(6)) * 1e6);
  // Waits until its events have been read, since only a process that still lives shows whose they are. It looks twice,
  // as the table is no snapshot. After a second such case, the listener has also found this process's parents.
  if (action == "heard")
    while (hasUnreadEvents() || hasUnreadEvents()) usleep(5 * 1000);
  if (action == "slow") usleep(300 * 1000);
  if (action == "throw") throw std::runtime_error("thrown");
  // Fails the first time only.
  if (action == "flaky") EXPECT_EQ(open((setting("RAN") + "." + std::to_string(number)).c_str(), O_CREAT | O_EXCL, 0600), -1);
  // "after=2" fails if case 2 has run in this process.
  if (action.rfind("after=", 0) == 0) EXPECT_EQ(earlier.count(stoi(action.substr(6))), 0u);
  if (action == "flaky-skip-for-fault" && open((setting("RAN") + ".fault").c_str(), O_CREAT | O_EXCL, 0600) >= 0) act("skip-for-fault", number);
  if (action == "fail-like-skip") EXPECT_PRED_FORMAT1(OwnWords, 0);
  if (action == "skip-like-fail") GTEST_SKIP() << "Expected: 2 GPUs";
  if (action == "fail-then-crash") act("fail", number), abort();
  if (action == "fail-then-skip") act("fail", number), act("skip", number);
  if (action == "death") {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    EXPECT_DEATH(abort(), "");
  }
  // Starts a copy whose cases fail on purpose.
  if (action == "child") EXPECT_NE(system(("RAN= ACT='0:fail,1:heard,2:heard' CASES=3 " + string(arguments[0]) + " >/dev/null").c_str()), 0);
  // The same with its output shown. The copy passes, fails or exits in the one case that it is asked for.
  if (action.rfind("copy=", 0) == 0) {
    fflush(stdout);
    const string name = "S0.c" + std::to_string(number);
    (void)!system(("ACT='*:" + action.substr(5) + "' RAN=${RAN:+$RAN.copy} " + arguments[0] + " --gtest_filter=" + name).c_str());
  }
  if (action == "exec") setenv("ACT", "0:heard,1:heard", 1), execv(arguments[0], arguments);
  if (action == "close") for (int descriptor = 3; descriptor < 64; descriptor++) close(descriptor);
  // Writes where its events go into $RAN.port, and waits until that file is removed.
  if (action == "meet") {
    const string file = setting("RAN") + ".port";
    std::ofstream(file + ".new") << setting("GTEST_STREAM_RESULT_TO");
    rename((file + ".new").c_str(), file.c_str());
    while (access(file.c_str(), F_OK) == 0) usleep(10 * 1000);
  }
}

struct Case : Test {
  int number;
  explicit Case(int number) : number(number) {}
  static bool isChosenSuite() { return UnitTest::GetInstance()->current_test_suite()->name() == setting("SUITE", "S1"); }
  static void SetUpTestSuite() {
    if (!isChosenSuite()) return;
    if (setting("AT") == "suite-fail") FAIL() << "no handle";
    if (setting("AT") == "suite-skip") GTEST_SKIP() << "no peer";
    if (setting("AT") == "suite-fault") act("fault", -1);
    if (setting("AT") == "suite-crash") abort();
    if (setting("AT") == "suite-hang") hang();
  }
  static void TearDownTestSuite() {
    if (!isChosenSuite()) return;
    if (setting("AT") == "suite-end-flaky") act("flaky", -1);
    if (setting("AT") == "suite-end-crash") abort();
    if (setting("AT") == "suite-end-hang") hang();
  }
  void TestBody() override {
    const TestInfo* info = UnitTest::GetInstance()->current_test_info();
    static const string ran = setting("RAN");
    if (!ran.empty()) std::ofstream(ran, std::ios::app) << info->test_suite_name() << '.' << info->name() << '\0';
    if (actions.empty()) return;
    const auto own = actions.find(std::to_string(number));
    act(own == actions.end() ? actions["*"] : own->second, number);
    earlier.insert(number);
  }
};

struct Global : Environment {
  void SetUp() override {
    if (setting("AT") == "global-skip") GTEST_SKIP() << "no device at all";
    if (setting("AT") == "global-fail") FAIL() << "no driver";
  }
  void TearDown() override {
    if (setting("AT") == "global-crash") abort();
    if (setting("AT") == "global-leak" && earlier.count(0)) EXPECT_PRED_FORMAT1(OwnWords, 0);
  }
};

struct FailuresOnly : EmptyTestEventListener {
  TestEventListener* printer;
  explicit FailuresOnly(TestEventListener* printer) : printer(printer) {}
  void OnTestIterationStart(const UnitTest& unit, int round) override { printer->OnTestIterationStart(unit, round); }
  void OnTestCaseStart(const TestCase& suite) override { printer->OnTestCaseStart(suite); }
  void OnTestPartResult(const TestPartResult& result) override {
    if (result.failed()) printer->OnTestPartResult(result);
  }
  void OnTestEnd(const TestInfo& info) override {
    if (info.result()->Failed()) printer->OnTestEnd(info);
  }
  void OnTestIterationEnd(const UnitTest& unit, int round) override { printer->OnTestIterationEnd(unit, round); }
};

static void add(const string& suite, const string& name, int number) {
  RegisterTest(suite.c_str(), name.c_str(), nullptr, nullptr, __FILE__, __LINE__, [=]() -> Case* { return new Case(number); });
}

int main(int count, char** words) {
  std::vector<char*> original(words, words + count + 1);
  arguments = original.data();
  const string style = setting("STYLE"), at = setting("AT");
  if (at == "start-crash") abort();
  const string acts = setting(("ACT_ON_" + setting("ROCR_VISIBLE_DEVICES")).c_str(), setting("ACT").c_str());
  for (const string& pair : split(acts, ',')) actions[pair.substr(0, pair.find(':'))] = pair.substr(pair.find(':') + 1);

  string filter = "-*stress*";
  unsigned seed = std::random_device()();
  for (int index = 1; index < count; index++) {
    const string word = words[index];
    if (word.rfind("--gtest_filter=", 0) == 0) filter = word.substr(15);
    if (word == "--seed") seed = std::stoul(words[index + 1]);
  }
  if (style == "rocblas") puts("Found 1 device.\n  Device 0: simulated\n");
  if (style == "rocfft") printf("Random seed: %u\n", seed);

  std::mt19937 draw(seed);
  const int cases = stoi(setting("CASES", "20")), perSuite = stoi(setting("PER_SUITE", "10"));
  for (int number = 0; number < cases; number++)
    if (style != "rocfft" || draw() % 2 == 0) add("S" + std::to_string(number / perSuite), "c" + std::to_string(number), number);
  for (const string& name : split(setting("NAMES"), '|')) add("Odd", name, -1);

  if (getenv("OWN_FILTER")) GTEST_FLAG_SET(filter, getenv("OWN_FILTER"));
  InitGoogleTest(&count, words);
  if (getenv("STARTS")) std::ofstream(setting("STARTS"), std::ios::app) << (GTEST_FLAG_GET(list_tests) ? "list\n" : "run\n");
  if (at == "early-return") return 0;
  if (at == "fail-fast") GTEST_FLAG_SET(fail_fast, true);
  AddGlobalTestEnvironment(new Global);
  TestEventListeners& listeners = UnitTest::GetInstance()->listeners();
  if (style == "silent") delete listeners.Release(listeners.default_result_printer());
  if (style == "rocblas") {
    GTEST_FLAG_SET(filter, filter);
    listeners.Append(new FailuresOnly(listeners.Release(listeners.default_result_printer())));
  }
  int status = RUN_ALL_TESTS();
  if (at == "twice") status = RUN_ALL_TESTS();
  if (at == "end-crash") abort();
  if (at == "end-hang" && !GTEST_FLAG_GET(list_tests)) hang();
  if (at == "end-leak") {
    puts("version 1.0");
    if (earlier.count(0)) return puts("64 bytes were not freed"), 1;
  }
  return status;
}
