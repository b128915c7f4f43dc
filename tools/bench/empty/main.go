// Command empty does nothing. It is the yardstick for a process's speed.
package main

func main() {}
