# The relay in Python 2.7 or 3: two threads for each connection. start-relay.sh describes its messages.
#
# Arguments: WINDOW
import collections
import errno
import itertools
import os
import select
import socket
import sys
import threading
import time

WINDOW = int(sys.argv[1])
PIECE, SMALLEST_CHARGE = 256 << 10, 4096
REASONS = {errno.ECONNREFUSED: "refused", errno.EADDRINUSE: "taken"}

entries = {}
own_ids = itertools.count(1000000001)
output, output_lock = os.fdopen(1, "wb"), threading.Lock()


def tell_envhop(word, key, number=0, text="", data=b""):
    with output_lock:
        output.write(("%s %d %d %s\n" % (word, key, number, text)).encode() + data)
        output.flush()


def fail(key, error):
    tell_envhop("failed", key, text=REASONS.get(getattr(error, "errno", None)) or getattr(error, "strerror", error))


def in_thread(work, *args):
    thread = threading.Thread(target=work, args=args)
    thread.daemon = True
    thread.start()
    return thread


def shut_down(sock, how):
    try:
        sock.shutdown(how)
    except socket.error:
        pass  # The other side has gone already.


class Connection:
    def __init__(self, key, sock):
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.key, self.sock = key, sock
        self.credit, self.unsent = WINDOW, collections.deque()
        self.is_closed = self.has_read_all = False
        self.changed = threading.Condition()
        entries[key] = self

    def on_message(self, word, number=0, data=b""):
        with self.changed:
            if word == "window":
                self.credit += number
            elif word == "close":
                self.is_closed = True
                shut_down(self.sock, socket.SHUT_RDWR)
            else:
                self.unsent.append(data)  # An empty piece is the end.
            self.changed.notify_all()

    def wait_for(self, condition):
        with self.changed:
            while not (self.is_closed or condition()):
                self.changed.wait()
        return not self.is_closed

    def carry(self):
        writer = in_thread(self.write)
        try:
            self.read()
        except socket.error:
            self.on_message("close")
        writer.join()
        del entries[self.key]
        with self.changed:
            self.sock.close()
        tell_envhop("close", self.key)

    def read(self):
        while self.wait_for(lambda: self.credit > 0):
            data = self.sock.recv(min(self.credit, PIECE))
            if not data:
                self.has_read_all = True
                return tell_envhop("end", self.key)
            self.on_message("window", -len(data))
            tell_envhop("data", self.key, len(data), data=data)

    def write(self):
        charged = 0
        while self.wait_for(lambda: self.unsent):
            data = self.unsent.popleft()
            if not data:
                return shut_down(self.sock, socket.SHUT_WR)
            try:
                self.sock.sendall(data)
            except socket.error:
                # A server that reads no more may still have an answer on its way.
                if self.has_read_all:
                    return
            charged += max(len(data), SMALLEST_CHARGE)
            if charged >= WINDOW // 4:
                tell_envhop("window", self.key, charged)
                charged = 0


def connect(key, port, host):
    try:
        connection = Connection(key, socket.create_connection((host, port)))
    except (socket.error, UnicodeError) as error:
        return fail(key, error)
    tell_envhop("opened", key)
    connection.carry()


class Listener:
    def __init__(self, key, port, host):
        self.key = key
        self.sock = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
        self.sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.sock.bind((host, port))
        self.sock.listen(socket.SOMAXCONN)
        self.stop_reader, self.stop_writer = os.pipe()
        entries[key] = self
        tell_envhop("opened", key)
        self.thread = in_thread(self.accept_all)

    def on_message(self, *_):
        del entries[self.key]
        os.close(self.stop_writer)
        self.thread.join()
        os.close(self.stop_reader)
        self.sock.close()

    def accept_all(self):
        while self.stop_reader not in select.select([self.sock, self.stop_reader], [], [])[0]:
            try:
                connection = Connection(next(own_ids), self.sock.accept()[0])
            except socket.error:
                time.sleep(0.01)  # With no descriptor to spare, the caller stays in the queue.
                continue
            tell_envhop("accepted", connection.key, self.key)
            in_thread(connection.carry)


def main():
    messages = os.fdopen(0, "rb")
    tell_envhop("ready", 0, os.getpid())
    for line in iter(messages.readline, b""):
        fields = line.decode().split()
        word, key, number = fields[0], int(fields[1]), int(fields[2])
        data = messages.read(number) if word == "data" else b""
        entry = entries.get(key)
        if word == "open":
            in_thread(connect, key, number, fields[3])
        elif word == "listen":
            try:
                Listener(key, number, fields[3])
            except socket.error as error:
                fail(key, error)
        elif entry:
            entry.on_message(word, number, data)
    os._exit(0)


main()
