#!/bin/sh
echo real
