"""Reads Prometheus's text format as strictly as node_exporter's textfile collector does."""
import re

LABEL = r'([a-z_]+)="((?:[^"\\\n]|\\[\\"n])*)"'


def parse(text):
    """{(name, frozenset of label pairs): value}, with the names' prefix taken off."""
    samples, families = {}, []
    assert text.endswith('\n')
    for line in text[:-1].split('\n'):
        if head := re.fullmatch(r'# HELP accelward_(\w+) \S.*', line):
            assert head[1] not in families
            families.append(head[1])
        elif not re.fullmatch(rf'# TYPE accelward_{families[-1]} (gauge|counter)', line):
            sample = re.fullmatch(
                rf'accelward_{families[-1]}(\{{(?:{LABEL},?)+\}})? (?P<value>[-+.e\d]+)', line)
            assert sample, line
            labels = frozenset((name, re.sub(r'\\(.)', r'\1', value))
                               for name, value in re.findall(LABEL, sample[1] or ''))
            assert (families[-1], labels) not in samples, line
            samples[families[-1], labels] = float(sample['value'])
    return samples


class Metrics:
    def __init__(self, text):
        self.samples = parse(text)

    def __call__(self, name, **labels):
        """The sample with just these labels, or None."""
        return self.samples.get((name, frozenset(labels.items())))

    def all(self, name):
        return [(dict(labels), value) for (family, labels), value in self.samples.items()
                if family == name]

    def states(self):
        return {labels['device']: labels['state'] for labels, value in self.all('card_state')
                if value}
