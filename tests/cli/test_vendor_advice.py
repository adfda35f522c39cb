"""Advice that rests on how a vendor's tools work."""


def advice(ctl, line):
    return ' '.join(ctl('diagnose', '-', input=line + '\n', status=None).stdout.split())


def test_a_fenced_cards_own_logs_may_be_incomplete(ctl):
    assert 'from a fenced card they may be incomplete' in advice(
        ctl, '[ 100.000000] [ascend] [drv_soft_fault] [ERROR] [hb 1] <kworker:9,9> Heartbeat lost! '
             '(device_id=0; old_count=7; current_count=18446744073709551615; lost_count=4).')
