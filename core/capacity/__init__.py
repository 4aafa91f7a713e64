"""What a plant can make at most, by arithmetic alone. Start reading at `bounds`.

`workload` turns the products into needs, `resources` turns a visit into minutes of machines and workers, and
`linear_programme` finds the quickest way to meet the needs.
"""
