"""What test_weights.py runs inside the simulator. It is apart, so that the simulator need not load torch."""

from fpnet.hw import driver


def holds(digest, accelerator, board):
    return accelerator.holds(digest)


def refusals(paths, golden, accelerator, board):
    """The driver's message for each file, and then for frames after a load that the core itself refused."""

    def message(call, argument):
        try:
            call(argument)
        except driver.DriverError as error:
            return str(error)
        return "accepted"

    messages = [message(accelerator.load_weights, path) for path in paths]
    driver.check_frames(accelerator, golden)
    accelerator.send_weights(b"x")
    return [*messages, message(accelerator.decode, golden["code"])]
