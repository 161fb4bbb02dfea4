# Tests run in order, and what `identity` learns in one holds for the next.
x-purchase: &purchase
  type: track
  event: Purchase
  userId: nia
  context: { geo: { country: GB } }
  properties: { order_id: A-1, revenue: 24 }

tests:
  - name: a visitor with no email address reaches nobody
    source: shop
    payload: { type: page, anonymousId: visitor-1, name: Home }
    expect: { allowed: true, integrations: [] }

  - name: signing up reaches the CRM
    source: shop
    payload: { type: identify, userId: nia, traits: { email: nia@example.com, opted_in_marketing: true } }
    expect: { integrations: [crm] }

  - name: a purchase carries the traits from before
    source: shop
    payload: *purchase
    expect:
      integrations: [crm, uk-sales]
      output:
        crm: { email: nia@example.com, activity: Purchase, subscribed: true }

  - name: the CRM hears of an opt-out
    source: shop
    payload: { type: identify, userId: nia, traits: { opted_in_marketing: false } }
    expect:
      output:
        crm: { email: nia@example.com, activity: identify, subscribed: false }

  - name: after it, a purchase goes to Slack alone
    source: shop
    payload: *purchase
    expect: { integrations: [uk-sales] }
