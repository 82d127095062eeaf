# The relay in perl: one loop, in which no socket ever blocks. start-relay.sh describes its messages.
# It uses only modules that Debian's perl-base has.
#
# Arguments: WINDOW
use strict;
use Errno qw(EADDRINUSE EAGAIN ECONNREFUSED EINPROGRESS EINTR);
use Fcntl qw(F_SETFL O_NONBLOCK);
use Socket qw(:DEFAULT :addrinfo IPPROTO_TCP TCP_NODELAY);

my ($WINDOW) = @ARGV;
my ($PIECE, $SMALLEST_CHARGE) = (256 << 10, 4096);
my ($input, $last_id) = ('', 1_000_000_000);
# By id. Each has a `handle` and a `state`: resolving, connecting, open or listening.
my %entries;

$SIG{PIPE} = 'IGNORE';
binmode $_ for *STDIN, *STDOUT;

sub send_bytes {
  for (my $sent = 0; $sent < length $_[0];) {
    $sent += syswrite(STDOUT, $_[0], length($_[0]) - $sent, $sent) // ($! == EINTR ? 0 : exit);
  }
}

sub tell_envhop { send_bytes("@_\n") }

sub fail {
  my ($entry, $reason) = @_;
  delete $entries{ $entry->{id} };
  tell_envhop('failed', $entry->{id}, 0, $reason);
}

sub finish {
  my ($entry) = @_;
  delete $entries{ $entry->{id} };
  tell_envhop('close', $entry->{id}, 0);
}

sub reason { $! == ECONNREFUSED ? 'refused' : $! == EADDRINUSE ? 'taken' : "$!" }

sub look_up {
  my ($host, $port, $flags) = @_;
  return getaddrinfo($host, $port, { socktype => SOCK_STREAM, flags => $flags });
}

sub new_socket {
  socket(my $socket, $_[0]{family}, SOCK_STREAM, 0) or return;
  fcntl($socket, F_SETFL, O_NONBLOCK);
  return $socket;
}

sub begin {
  my ($entry) = @_;
  binmode $entry->{handle};
  setsockopt($entry->{handle}, IPPROTO_TCP, TCP_NODELAY, 1);
  @$entry{qw(state credit unsent charged)} = ('open', $WINDOW, '', 0);
}

sub open_connection {
  my ($id, $port, $host) = @_;
  my $entry = $entries{$id} = { id => $id, port => $port };
  my ($is_name, @addresses) = look_up($host, $port, AI_NUMERICHOST);
  return connect_to_next($entry, @addresses) unless $is_name;
  # A name server may be slow, so a child asks it.
  my $child = open($entry->{handle}, '-|') // return fail($entry, "$!");
  return $entry->{state} = 'resolving' if $child;
  my ($error, @found) = look_up($host, $port, 0);
  send_bytes(join "\n", "$error", map { (getnameinfo($_->{addr}, NI_NUMERICHOST))[1] } @found);
  exit;
}

sub on_resolved {
  my ($entry) = @_;
  chomp(my ($error, @hosts) = readline $entry->{handle});
  $entry->{reason} = $error;
  connect_to_next($entry, map { (look_up($_, $entry->{port}, AI_NUMERICHOST))[1] // () } @hosts);
}

sub connect_to_next {
  my ($entry, @addresses) = @_;
  while (my $address = shift @addresses) {
    my $socket = new_socket($address);
    if ($socket && (connect($socket, $address->{addr}) || $! == EINPROGRESS)) {
      return @$entry{qw(handle state others)} = ($socket, 'connecting', \@addresses);
    }
    $entry->{reason} = reason();
  }
  fail($entry, $entry->{reason});
}

sub on_connected {
  my ($entry) = @_;
  if ($! = unpack 'i', getsockopt($entry->{handle}, SOL_SOCKET, SO_ERROR)) {
    $entry->{reason} = reason();
    return connect_to_next($entry, @{ $entry->{others} });
  }
  begin($entry);
  tell_envhop('opened', $entry->{id}, 0);
}

sub open_listener {
  my ($id, $port, $host) = @_;
  my ($error, $address) = look_up($host, $port, AI_NUMERICHOST);
  return fail({ id => $id }, "$error") if $error;
  my $socket = new_socket($address);
  return fail({ id => $id }, reason())
    unless $socket
    && setsockopt($socket, SOL_SOCKET, SO_REUSEADDR, 1)
    && bind($socket, $address->{addr})
    && listen($socket, SOMAXCONN);
  $entries{$id} = { id => $id, handle => $socket, state => 'listening' };
  tell_envhop('opened', $id, 0);
}

sub on_caller {
  my ($listener) = @_;
  # With no descriptor to spare, the caller stays in the queue and this would be called again at once.
  accept(my $socket, $listener->{handle}) or return select(undef, undef, undef, 0.01);
  fcntl($socket, F_SETFL, O_NONBLOCK);
  my $id = ++$last_id;
  begin($entries{$id} = { id => $id, handle => $socket });
  tell_envhop('accepted', $id, $listener->{id});
}

sub read_socket {
  my ($entry) = @_;
  my $size = sysread($entry->{handle}, my $bytes, $entry->{credit} < $PIECE ? $entry->{credit} : $PIECE);
  return $! == EAGAIN || finish($entry) unless defined $size;
  $entry->{credit} -= $size;
  return send_bytes("data $entry->{id} $size\n$bytes") if $size;
  tell_envhop('end', $entry->{id}, 0);
  $entry->{read_all} = 1;
  finish($entry) if $entry->{wrote_all};
}

sub write_socket {
  my ($entry) = @_;
  if (length $entry->{unsent}) {
    my $size = syswrite($entry->{handle}, $entry->{unsent});
    return if !defined $size && $! == EAGAIN;
    # A server that reads no more may still have an answer on its way.
    return finish($entry) if !defined $size && $entry->{read_all};
    substr($entry->{unsent}, 0, $size // length $entry->{unsent}, '');
  }
  my $free = $entry->{charged} - length $entry->{unsent};
  if ($free >= $WINDOW / 4) {
    tell_envhop('window', $entry->{id}, $free);
    $entry->{charged} -= $free;
  }
  return if !$entry->{ending} || length $entry->{unsent};
  shutdown($entry->{handle}, 1);
  $entry->{wrote_all} = 1;
  finish($entry) if $entry->{read_all};
}

sub read_input {
  sysread(STDIN, $input, $PIECE, length $input) or exit;
  while ((my $start = index($input, "\n") + 1) > 0) {
    my ($word, $id, $number, $text) = split ' ', substr($input, 0, $start);
    return if $word eq 'data' && length($input) < $start + $number;
    substr($input, 0, $start, '');
    my $bytes = $word eq 'data' ? substr($input, 0, $number, '') : '';
    my $entry = $entries{$id};
    if ($word eq 'open') { open_connection($id, $number, $text) }
    elsif ($word eq 'listen') { open_listener($id, $number, $text) }
    elsif (!$entry) { next }
    elsif ($word eq 'close') { delete $entries{$id} }
    elsif ($word eq 'window') { $entry->{credit} += $number }
    else {
      $entry->{ending} = $word eq 'end';
      $entry->{unsent} .= $bytes;
      $entry->{charged} += $number < $SMALLEST_CHARGE ? $SMALLEST_CHARGE : $number;
      write_socket($entry);
    }
  }
}

my %ON_READABLE = (resolving => \&on_resolved, listening => \&on_caller, open => \&read_socket);
my %ON_WRITABLE = (connecting => \&on_connected, open => \&write_socket);

tell_envhop('ready', 0, $$);
while (1) {
  my ($readable, $writable) = ('', '');
  vec($readable, 0, 1) = 1;
  my @watched = map { [$_, $_->{state}, fileno $_->{handle}] } values %entries;
  for (@watched) {
    my ($entry, $state, $fd) = @$_;
    vec($readable, $fd, 1) = $state eq 'open' ? $entry->{credit} > 0 && !$entry->{read_all} : $state ne 'connecting';
    vec($writable, $fd, 1) = $state eq 'connecting' || length($entry->{unsent}) > 0;
  }
  next if select($readable, $writable, undef, undef) < 0;
  for (splice @watched) {
    my ($entry, $state, $fd) = @$_;
    $ON_WRITABLE{$state}->($entry) if vec($writable, $fd, 1);
    $ON_READABLE{$state}->($entry) if vec($readable, $fd, 1) && $entries{ $entry->{id} };
  }
  read_input() if vec($readable, 0, 1);
}
