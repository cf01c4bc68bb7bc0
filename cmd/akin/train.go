package main

type trainCommand struct{}
