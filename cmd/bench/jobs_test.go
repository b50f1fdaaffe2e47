package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestEveryVerbIsTimed(t *testing.T) {
	reference, err := os.ReadFile("../../docs/cli.md")
	verbs := regexp.MustCompile(`(?m)^### retrofit (.+)$`).FindAllStringSubmatch(string(reference), -1)
	if len(verbs) == 0 {
		t.Fatal("the reference lists no verb", err)
	}
	for _, verb := range verbs {
		if !slices.ContainsFunc(jobs, func(j job) bool { return strings.HasPrefix(j.verb+" ", verb[1]+" ") }) &&
			!slices.ContainsFunc(tuiJobs, func(s tuiJob) bool { return s.verb == verb[1] }) {
			t.Errorf("no job runs %s", verb[1])
		}
	}
}
