"""Secrets and paths to plant, built from pieces so that no file holds a real-looking one."""

KEY_BODY = "Qm9ndXM" * 9 + "A"
_ARMOUR = "-----{} OPENSSH PRIV" + "ATE KEY-----"

# What a log holds, and the part of it that must never be published.
PLANTED = {
    "linux home": ('File "/home/mallow/bench/run.py", line 3', "mallow"),
    "project folder": ("cd /home/someone/moonshot/logs", "moonshot"),
    "dotted user": ("HOME is /home/ida.mallow", "mallow"),
    "accented user": ("open /home/zo\u00ebmallow/notes.txt", "mallow"),
    "mac home": ("rootdir: /Users/quince/src", "quince"),
    "mac temporary": ("at /private/var/folders/zz/k3j9sorrel/T/x.log", "sorrel"),
    "windows home": (r"C:\Users\Ida Tansy\AppData\x.py", "Tansy"),
    "windows drive": (r"D:\research\yarrow\run.py", "yarrow"),
    "windows slashes": ("c:/users/vetch/run.py", "vetch"),
    "windows share": (r"\\fileserver\teams\borage\x.txt", "borage"),
    "wsl": ("/mnt/c/Users/clover/x", "clover"),
    "temporary": ("/tmp/pytest-of-fennel/pytest-0/x.py", "fennel"),
    "file url": ("file:///home/hyssop/wheel.whl", "hyssop"),
    "compiler flag": ("gcc -I/home/lovage/include", "lovage"),
    "coloured": ("\x1b[31m/home/nettle/x.py\x1b[0m", "nettle"),
    "relative": ("../../home/orris/x.py:3: Warning", "orris"),
    "flattened": ("logs/__home__rueful__models__7b/run", "rueful"),
    "url password": ("https://bot:" + "w0ad@w0ad" + "@git.example/x", "w0ad"),
    "url token": ("https://" + "t3asel" + "@git.example/x", "t3asel"),
    "url query": ("https://api.example/x?access_" + "token=" + "sedgesedge&a=1", "sedge"),
    "github": ("gh" + "p_" + "Ab1" * 12, "Ab1Ab1"),
    "model provider": ("s" + "k-ant-" + "Cd2" * 12, "Cd2Cd2"),
    "hub": ("h" + "f_" + "Ef3" * 11, "Ef3Ef3"),
    "aws id": ("AK" + "IA" + "GH45" * 4, "GH45GH45"),
    "aws secret": ("AWS_SECRET_ACCESS_" + "KEY=" + "Ij6/" * 10, "Ij6/"),
    "jwt": ("ey" + "J" + "Kl7" * 5 + "." + "Kl7" * 9 + "." + "Kl7" * 9, "Kl7Kl7"),
    "header": ("Authorization: " + "Basic " + "Mn8" * 4, "Mn8Mn8"),
    "variable": ("+ export DB_PASS" + "WORD=" + "spurgespurge", "spurge"),
    "yaml": ("  CI_" + "TOKEN: " + "campioncampion", "campion"),
    "quoted": ('{"api_' + 'key": "' + "thrift thrift" + '"}', "thrift"),
    "option": ("docker login --pass" + "word " + "burdock9", "burdock"),
    "private key": (
        "\n".join([_ARMOUR.format("BEGIN"), KEY_BODY, KEY_BODY, _ARMOUR.format("END")]),
        "Qm9ndXM",
    ),
    "private key cut short": ("\n".join([_ARMOUR.format("BEGIN"), KEY_BODY]), "Qm9ndXM"),
}

EVERY_LINE = "\n".join(line for line, _ in PLANTED.values()) + "\n"


def leaks(data):
    """The names of the planted things that these bytes hold, in UTF-8 or UTF-16."""
    return [
        name
        for name, (_, secret) in PLANTED.items()
        if any(secret.encode(codec) in data for codec in ("utf-8", "utf-16-le"))
    ]
