# yaml-language-server: $schema=../../sluice.schema.json
sources:
  - name: shop
    type: http
    # Adds what is known of the person to each call, so that a purchase carries the latest consent.
    enrich: [{ identity: {} }]

integrations:
  - name: crm
    sources: [shop]
    filters: { field: traits.email, operator: is_set }
    event_filters:
      Purchase: { field: traits.opted_in_marketing, operator: equals, value: true }
    steps:
      - template: |
          email: {{ .traits.email }}
          activity: {{ or .event .type }}
          subscribed: {{ eq .traits.opted_in_marketing true }}
    destination: { type: webhook, urlSecret: crm-url }

  - name: uk-sales
    sources: [shop]
    filters:
      logic: all
      rules:
        - { field: $type, operator: equals, value: Purchase }
        - { field: context.geo.country, operator: equals, value: GB }
    event_filters:
      Purchase: { field: properties.revenue, operator: greater_than, value: 0 }
    destination:
      type: slack
      urlSecret: slack-url
      text: "Order {{ .properties.order_id }}: £{{ .properties.revenue }}"
