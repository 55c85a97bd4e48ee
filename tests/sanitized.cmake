# CTest reads this in build/tests, and so takes in the sanitized builds that `make test` keeps beside it.
subdirs(../address ../thread)
