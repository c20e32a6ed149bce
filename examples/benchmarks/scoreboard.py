"""Print the accuracy and CPU time of NotearsRIT beside the best fast peer."""

import command


def main():
    parser = command.parser_for(__doc__)
    parser.add_argument("--jobs", type=int, default=1, help="how many of our runs to make at once")
    parser.add_argument(
        "--peers", action="store_true", help="print every peer, and nothing of ours"
    )
    arguments = parser.parse_args()
    if arguments.jobs < 1:
        parser.error("--jobs must be at least 1")
    command.set_up(arguments)

    import boards
    from groups import GROUPS

    def make(group):
        if arguments.peers:
            return boards.every_peer(group)
        if arguments.jobs > 1:
            boards.prepare(group, arguments.jobs)
        return boards.board(group)

    command.print_tables(parser, arguments.names or list(GROUPS), GROUPS, make)


if __name__ == "__main__":
    main()
