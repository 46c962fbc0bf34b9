from shop import cart


def test_total():
    assert cart.total([(250, 2), (100, 1)]) == 600


def test_small_orders_pay_shipping():
    assert cart.shipping(1000) == 499


def test_label():
    assert cart.label(1250) == "$12.50"
