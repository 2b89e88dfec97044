(substring "abc" 2 1)
