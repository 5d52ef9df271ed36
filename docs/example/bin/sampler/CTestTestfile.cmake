# A payload with tier labels. Its tests run a program from the prefix's bin folder.
add_test(gcd_small sh gcd.sh 12 18 6)
add_test(gcd_coprime sh gcd.sh 17 31 1)
add_test(gcd_zero sh gcd.sh 9 0 9)
add_test(gcd_equal sh gcd.sh 42 42 42)
set_tests_properties(gcd_small gcd_coprime gcd_zero gcd_equal PROPERTIES LABELS "quick;comprehensive;full")

add_test(gcd_large sh gcd.sh 1234567890 987654321 9)
add_test(gcd_fibonacci sh gcd.sh 832040 514229 1)
add_test(gcd_powers sh gcd.sh 65536 4096 4096)
add_test(gcd_swapped sh gcd.sh 18 12 6)
set_tests_properties(gcd_large gcd_fibonacci gcd_powers gcd_swapped PROPERTIES LABELS full)

# This one fails, because example-gcd forgets the sign. Its second label keeps it out of a run with no tier.
add_test(gcd_negative sh gcd.sh 12 -18 6)
set_tests_properties(gcd_negative PROPERTIES LABELS "comprehensive;full_exclude")
