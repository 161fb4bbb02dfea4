x-event: &event { specversion: "1.0", id: "1", source: /harbour/lighthouse, type: dev.knative.source.github.issues }

tests:
  - name: a new issue goes down the whole chain
    source: github
    payload:
      <<: *event
      data: { action: opened, issue: { number: 7, title: "Lamp: flickers" } }
    expect:
      integrations: [keep-new-issues, write-headlines]
      output:
        write-headlines: { title: "Lamp: flickers", number: 7 }

  - name: the filter stops a closed issue
    source: github
    payload:
      <<: *event
      data: { action: closed, issue: { number: 3, title: Fog horn } }
    expect: { integrations: [] }

  - name: the transform drops an issue with no title
    source: github
    payload:
      <<: *event
      data: { action: reopened, issue: { number: 4 } }
    expect: { integrations: [keep-new-issues] }
