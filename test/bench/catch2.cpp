// $CASES cases for Catch2 3, of which one in a hundred fails.
#include <catch2/catch_test_macros.hpp>
#include <catch2/internal/catch_test_registry.hpp>

#include <cstdlib>
#include <string>

static const bool registered = [] {
  for (int n = 0; n < std::atoi(std::getenv("CASES")); n++) {
    void (*passes)() = [] { CHECK(true); };
    void (*fails)() = [] { CHECK(1 + 1 == 3); };
    const std::string name = "Unit_case_" + std::to_string(n);
    Catch::AutoReg(Catch::makeTestInvoker(n % 100 == 7 ? fails : passes), CATCH_INTERNAL_LINEINFO, {}, {name});
  }
  return true;
}();
