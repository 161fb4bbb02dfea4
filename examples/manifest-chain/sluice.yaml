apiVersion: eventing.knative.dev/v1alpha1
kind: Channel
metadata: { name: github }
---
apiVersion: kfilter.mattmoor.io/v1alpha1
kind: Filter
metadata: { name: new-issues }
spec:
  eventType: dev.knative.source.github.issues
  body:
    action: { "[oneof]": [opened, reopened] }
---
apiVersion: kfilter.mattmoor.io/v1alpha1
kind: Transform
metadata: { name: headline }
spec:
  template: |
    {{ if .issue.title }}
    title: {{ .issue.title }}
    number: {{ .issue.number }}
    {{ end }}
---
apiVersion: eventing.knative.dev/v1alpha1
kind: Subscription
metadata: { name: keep-new-issues }
spec:
  channel: { kind: Channel, name: github }
  subscriber:
    ref: { kind: Filter, name: new-issues }
  reply:
    channel: { kind: Channel, name: issues }
---
apiVersion: eventing.knative.dev/v1alpha1
kind: Subscription
metadata: { name: write-headlines }
spec:
  channel: { kind: Channel, name: issues }
  subscriber:
    ref: { kind: Transform, name: headline }
  reply:
    channel: { kind: Channel, name: headlines }
