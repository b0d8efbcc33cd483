start: http://shop.example/
pages:
  page:
    fields:
      price: #price
      stock: div #stock span
      address: {{ $url }}
      brand: [itemprop=brand]
      title: “h1”
      fine: h1 # a comment
      also: h2 #the main heading
