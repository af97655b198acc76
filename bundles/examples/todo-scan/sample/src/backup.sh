#!/bin/sh
# HACK: keeps a single copy, so two bad runs in a row lose the list
cp pantry.json pantry.json.bak
