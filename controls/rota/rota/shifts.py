"""A shift is a pair of hours: when it starts, and when it ends."""


def length(shift):
    start, end = shift
    return end - start


def overlap(one, other):
    return one[0] <= other[1] and other[0] <= one[1]


def on_duty(teams, week):
    return teams[week]
