// Package examples has model files to copy from. Its tests check and run every one.
package examples
