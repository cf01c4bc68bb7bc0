package main

type predictCommand struct{}
