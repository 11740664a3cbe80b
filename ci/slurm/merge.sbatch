#!/usr/bin/env bash
#SBATCH --job-name warpcheck-merge
# Its exit status is the whole search's. A shard that left no report makes that 3, unless another found something.
set -euo pipefail
folder="$1"
warpcheck corpus merge "$folder/corpus" --corpus corpus
warpcheck report "$folder"/shard-*.json --json "$folder/report.json" --junit "$folder/junit.xml" --html "$folder/report.html"
