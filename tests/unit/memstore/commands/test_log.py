import signal
import subprocess
import sys

from memstore.copies import log_files


def write(memdir, profile, seconds, message, **details):
    log_files.append(log_files.path_for(memdir / "logs", profile), log_files.line(seconds, message, **details))


def messages(output):
    return [line[20:] for line in output.splitlines()]


def test_the_profiles_lines_are_merged_by_time(memstore, memdir):
    assert "No proxy has written a log" in memstore("log").stderr
    for seconds, profile in enumerate(["05b", "4b", "05b"]):
        write(memdir, profile, seconds, f"line {seconds}")
    assert messages(memstore("log", "--last", 2).stdout) == ["4b  line 1", "05b line 2"]
    assert messages(memstore("log", "4b").stdout) == ["4b  line 1"]
    assert memstore("log", "--last", 0).stdout == ""


def test_following_goes_on_through_a_rotation_and_a_forget(memstore, memdir):
    memstore("add", "I take warfarin")
    write(memdir, "4b", 0, "started")
    command = [sys.executable, "-c", "from memstore.cli import main; main()", "log", "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        try:
            assert follower.stdout.readline().endswith("started\n")
            path = memdir / "logs/proxy-4b.log"
            path.rename(log_files.older(path))
            write(memdir, "4b", 1, "reply: warfarin", holds_text=True)
            assert follower.stdout.readline().endswith("| reply: warfarin\n")
            memstore("forget", 1)
            assert follower.stdout.readline().endswith(f"{log_files.ERASED}\n")
            follower.send_signal(signal.SIGINT)
            assert follower.wait(30) == 0
        finally:
            follower.kill()
