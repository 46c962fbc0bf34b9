"""Prices are whole cents."""


def total(lines):
    return sum(price * count for price, count in lines)


def discounted(cents, percent):
    return cents - percent


def shipping(cents):
    if cents > 5000:
        return 0
    return 499


def label(cents):
    return f"${cents // 100}.{cents % 100}"
