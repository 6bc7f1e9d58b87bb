/* Decodes every frame of an MPEG audio stream to samples. */
#include <mad.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct mad_stream stream;
    struct mad_frame frame;
    struct mad_synth synth;
    mad_stream_init(&stream);
    mad_frame_init(&frame);
    mad_synth_init(&synth);

    /* The library refuses a frame that is not followed by MAD_BUFFER_GUARD bytes of the buffer. */
    mad_stream_buffer(&stream, data, size);
    for (;;) {
        if (mad_frame_decode(&frame, &stream) == 0)
            mad_synth_frame(&synth, &frame);
        else if (!MAD_RECOVERABLE(stream.error))
            break;
    }
    mad_frame_finish(&frame);
    mad_stream_finish(&stream);
    return 0;
}
