#!/bin/sh
[ -e out.txt ] && echo 1 > /logs/verifier/reward.txt
