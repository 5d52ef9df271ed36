// Cases for Catch2 2 and 3. ACT makes the case "acts" crash, exit, hang or skip, and STARTS names a file that counts starts.
#ifdef VERSION_3
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <stdexcept>
#include <string>

static const bool started = [] {
  std::puts("  a banner, indented like a name");
  if (const char* path = std::getenv("STARTS")) std::ofstream(path, std::ios::app) << "x";
  if (const char* words = std::getenv("EARLY")) std::puts(words), std::exit(0);
  return true;
}();

TEST_CASE("plain", "[good]") { CHECK(true); }
TEST_CASE("Unit_x - Params<uint64_t, Ptr::Device>", "[bad]") {
  INFO("on device " << 3);
  SECTION("inner") { REQUIRE(1 + 1 == 3); }
}
TEST_CASE("array [3]", "[good]") { CHECK(true); }
TEST_CASE("pointer *", "[good]") { CHECK(true); }
TEST_CASE("pointer to const", "[good]") { CHECK(true); }
TEST_CASE("~Dtor \"quoted\" back\\slash", "[good]") { CHECK(true); }
TEST_CASE("may fail", "[!mayfail]") { CHECK(false); }
TEST_CASE("Unit_a_name_so_long_that_Catch2_has_to_break_it_in_the_middle_of_a_word_to_print_it - int", "[bad]") {
  throw std::runtime_error("boom");
}
TEST_CASE("acts", "[good]") {
  const std::string act = std::getenv("ACT") ? std::getenv("ACT") : "";
  if (act == "abort") std::abort();
  if (act == "exit") {
    std::fflush(stdout);
    std::_Exit(0);
  }
  if (act == "hang") {
    if (const char* box = std::getenv("BOX")) std::ofstream(std::string(box) + "/arrived", std::ios::app) << '\n';
    sleep(600);
  }
  if (act == "pattern") std::puts("Skipping test. Reason: no peer\nHIP_SKIP_THIS_TEST");
#ifdef VERSION_3
  if (act == "skip") SKIP("no device");
#endif
  CHECK(true);
}
TEST_CASE("hidden", "[.]") { CHECK(false); }
