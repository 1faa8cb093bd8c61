"""A step's stream never takes the name of a layer."""

from tests.hls_export.frontend.exported import converted, graph


def test_a_layer_may_be_named_like_a_step():
    model = graph("compact", "sta.finn")
    model.get_nodes_by_op_type("MatMul")[-1].name = "encoder_align"
    streams = [stream for node in converted(model).graph.node for stream in node.output]
    assert len(set(streams)) == len(streams)
    assert {"encoder_align", "encoder_align2"} <= set(streams)
