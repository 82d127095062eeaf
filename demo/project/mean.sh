#!/bin/sh
# Prints the mean of its arguments.
sum=0
for number; do sum=$((sum + number)); done
echo $((sum / ($# + 1)))
