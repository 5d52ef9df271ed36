# A payload with no labels, a fixture that every shard repeats, and two tests that must stay together.
add_test(table_create sh table.sh create)
set_tests_properties(table_create PROPERTIES FIXTURES_SETUP table)
add_test(table_remove sh table.sh remove)
set_tests_properties(table_remove PROPERTIES FIXTURES_CLEANUP table)

add_test(table_count sh table.sh count)
add_test(table_smallest sh table.sh smallest)
add_test(table_deduplicate sh table.sh deduplicate)
add_test(table_count_unique sh table.sh count-unique)
set_tests_properties(table_count_unique PROPERTIES DEPENDS table_deduplicate)
set_tests_properties(table_count table_smallest table_deduplicate table_count_unique
  PROPERTIES FIXTURES_REQUIRED table)
