package main

type fitCommand struct{}
