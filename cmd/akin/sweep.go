package main

type sweepCommand struct{}
