#!/bin/sh
# Tests mean.sh, and says where.
mean=$(sh mean.sh 2 4 9)
if [ "$mean" = 5 ]; then verdict=PASS; else verdict=FAIL; fi
echo "$verdict on ${LAB_HOST:-this machine}: the mean of 2 4 9 is 5, and mean.sh says $mean"
[ "$verdict" = PASS ]
