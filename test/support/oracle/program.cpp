// A GoogleTest program that does what the file $SPEC says, and appends what really happened to $SPEC.log.
// install.js describes the spec, and log.js the log. program.py is the same program for pytest.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <sstream>
#include <vector>

namespace {

using std::string;

const char* const GPU_FAULT = "hipErrorIllegalAddress: an illegal memory access was encountered";

string specPath, gpu;
std::map<string, string> settings;
/** In a copy of the program, the id of the process that started it. */
const char* const parent = getenv("COPY_OF");
bool leaked = false;

void record(const string& event, const string& name = "-", const string& value = "-") {
  const string pid = parent ? parent : std::to_string(getpid());
  const string line = pid + " " + gpu + " " + event + " " + name + " " + value + "\n";
  const int log = open((specPath + ".log").c_str(), O_WRONLY | O_APPEND | O_CREAT, 0644);
  if (write(log, line.data(), line.size()) < 0) _exit(99);
  close(log);
}

/** The next word of a setting's list, over all processes. The last word repeats. */
string take(const string& key) {
  const auto setting = settings.find(key);
  if (setting == settings.end()) return "pass";
  std::istringstream words(setting->second);
  string word;
  for (int turn = 0; getline(words, word, ',') && !words.eof(); turn++)
    if (mkdir((specPath + ".turns/" + key + std::to_string(turn)).c_str(), 0755) == 0) break;
  return word;
}

bool checkFails(const string& place, const string& suite = "-") {
  if (parent || settings["check-in"] != place || (take("check") == "pass" && !leaked)) return false;
  leaked = false;
  record("check-failed", suite);
  return true;
}

bool copyPasses(const string& name, const string& body) {
  fflush(nullptr);
  const string self = std::to_string(getpid()), filter = "--gtest_filter=" + name;
  const pid_t child = fork();
  if (child == 0) {
    setenv("COPY_OF", self.c_str(), 1);
    setenv("COPY_BODY", body.c_str(), 1);
    execl("/proc/self/exe", "copy", filter.c_str(), nullptr);
    _exit(99);
  }
  int status = 1;
  waitpid(child, &status, 0);
  return status == 0;
}

class Case : public testing::Test {
 public:
  Case(string name, int milliseconds) : name(name), milliseconds(milliseconds) {}

  static void SetUpTestSuite() {
    if (parent || take("set-up:" + suite()) == "pass") return;
    record("set-up-failed", suite());
    FAIL() << "the handle could not be created";
  }

  static void TearDownTestSuite() { ASSERT_FALSE(checkFails("suite", suite())) << "buffers were not freed"; }

  void TestBody() override {
    if (parent) {
      record("body", name);
      ASSERT_STREQ(getenv("COPY_BODY"), "copy");
      return;
    }
    string act = take(settings.count("sick:" + gpu) ? "sick:" + gpu : "case:" + name);
    record("start", name, act);
    if (take("stall:" + name) == "stall" && access((specPath + ".stall").c_str(), F_OK) == 0) {
      record("stall", name);
      sleep(600);
    }
    usleep(milliseconds * 1000);
    if (act == "copy" || act == "copy-fail") act = copyPasses(name, act) ? "pass" : "fail";
    record("finish", name, act);
    if (act == "leak") leaked = true;
    if (act == "fail") FAIL() << "the result is wrong";
    if (act == "fault") FAIL() << GPU_FAULT;
    if (act == "skip") GTEST_SKIP() << "this precision is not supported";
    if (act == "sick-skip") GTEST_SKIP() << "there is too little free memory";
    if (act == "fault-skip") GTEST_SKIP() << GPU_FAULT;
    if (act == "crash") abort();
    if (act == "exit") exit(0);
    if (act == "hang") sleep(600);
  }

 private:
  static string suite() { return testing::UnitTest::GetInstance()->current_test_suite()->name(); }
  const string name;
  const int milliseconds;
};

class GlobalCheck : public testing::Environment {
  void TearDown() override { ASSERT_FALSE(checkFails("global")) << "buffers were not freed"; }
};

void afterMain() {
  fflush(nullptr);
  const bool exits = checkFails("exit"), hides = checkFails("silent"), aborts = checkFails("abort");
  if (checkFails("sanitizer"))
    fprintf(stderr, "==%d==ERROR: LeakSanitizer: detected memory leaks\n", getpid());
  record("end");
  if (exits) _exit(23);
  if (hides) _exit(1);
  if (aborts) abort();
}

void readSpec() {
  std::ifstream spec(specPath);
  for (string key, value; spec >> key >> value;) {
    settings[key] = value;
    if (key.rfind("time:", 0) != 0) continue;
    const string name = key.substr(5);
    const size_t dot = name.find('.');
    const int milliseconds = std::stoi(value);
    testing::RegisterTest(name.substr(0, dot).c_str(), name.substr(dot + 1).c_str(), nullptr, nullptr, __FILE__,
                          __LINE__, [=]() -> Case* { return new Case(name, milliseconds); });
  }
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  specPath = getenv("SPEC");
  gpu = std::to_string(atoi(getenv("ROCR_VISIBLE_DEVICES") ?: "0"));
  readSpec();
  const bool runsCases = !parent && !testing::GTEST_FLAG(list_tests);
  if (runsCases) {
    record("process");
    puts("device ready");
  }
  if (settings["early"] == "all" || settings["early"] == gpu) {
    if (runsCases) record("early");
    return 0;
  }
  testing::AddGlobalTestEnvironment(new GlobalCheck);
  const int code = RUN_ALL_TESTS();
  if (runsCases) atexit(afterMain);
  return code;
}
